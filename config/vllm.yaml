# The MLLM on a vLLM server; not run against one. Pictures are sent to it, and the memory stays on the robot.
#   vllm serve Qwen/Qwen2.5-VL-7B-Instruct --max-model-len 16384 --limit-mm-per-prompt '{"video": 0}'
# Without these limits vLLM keeps room for the model's whole context and for video, and a 24 GB card is too small.
# For another machine, change the host here or launch with url:=.
/**:
  ros__parameters:
    models.profile: tethered
    models.url: http://localhost:8000/v1
    models.mllm: Qwen/Qwen2.5-VL-7B-Instruct
    retention.max_size_gb: 20.0
