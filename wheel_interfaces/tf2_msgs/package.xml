<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.1.0</version>
  <description>The one type of tf2_msgs that focusgraph_ros needs, for ROS from wheels.</description>
  <maintainer email="maintainers@example.com">The focusgraph_ros contributors</maintainer>
  <license>Apache-2.0</license>
  <depend>geometry_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
