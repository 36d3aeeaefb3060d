# The MLLM on an Ollama server; not run against one. Pictures are sent to it, and the memory stays on the robot.
# Ollama silently cuts a prompt that is longer than its context, so raise that:
#   OLLAMA_CONTEXT_LENGTH=16384 ollama serve
#   ollama pull qwen2.5vl:7b
# For another machine, change the host here or launch with url:=.
/**:
  ros__parameters:
    models.profile: tethered
    models.url: http://localhost:11434/v1
    models.mllm: qwen2.5vl:7b
    retention.max_size_gb: 20.0
