# The MLLM on an Ollama server; not run against one. Pictures are sent to it, and the memory stays on the robot.
# Ollama listens only to its own computer, and silently cuts a prompt that is longer than its context.
# On Linux it runs as a service, so add these lines with `sudo systemctl edit ollama`:
#   [Service]
#   Environment="OLLAMA_CONTEXT_LENGTH=16384"
#   Environment="OLLAMA_HOST=0.0.0.0:11434"
# Leave OLLAMA_HOST out if Ollama is on the robot: it has no key, so anyone on the network could use it. Then:
#   sudo systemctl restart ollama
#   ollama pull qwen2.5vl:7b
# Without the service, set the same variables before `ollama serve`.
# For another machine, change the host here or launch with url:=.
/**:
  ros__parameters:
    models.profile: tethered
    models.url: http://localhost:11434/v1
    models.mllm: qwen2.5vl:7b
    retention.max_size_gb: 20.0
