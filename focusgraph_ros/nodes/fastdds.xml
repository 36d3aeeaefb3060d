<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's own shared-memory segment, 512 kB, is smaller than one VGA picture, so a best-effort camera
     loses frames. The segment is the sender's: set FASTRTPS_DEFAULT_PROFILES_FILE to this file for the camera. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_pictures</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="focusgraph" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>room_for_pictures</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
