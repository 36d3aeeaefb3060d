# A Jetson Orin with 16 GB, which its GPU shares with the robot. Untested; docs/robot.md has the installation.
/**:
  ros__parameters:
    models.profile: gpu
    models.gpu_memory_gb: 8.0
    retention.max_size_gb: 20.0
