# A TurtleBot 4. The topic is the one in turtlebot4_robot's sources for Jazzy; not run on a robot.
# Its bringup publishes only the OAK-D's 250×250 preview, and no depth.
/**:
  ros__parameters:
    camera.image_topic: oakd/rgb/preview/image_raw
    retention.max_size_gb: 8.0
