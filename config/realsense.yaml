# A RealSense with colour and depth. The topics are those in realsense-ros's README; not run with a camera.
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true
/**:
  ros__parameters:
    camera.image_topic: camera/camera/color/image_raw
    camera.depth_topic: camera/camera/aligned_depth_to_color/image_raw
    camera.info_topic: camera/camera/aligned_depth_to_color/camera_info
    retention.max_size_gb: 20.0
