cmake_minimum_required(VERSION 3.19)
project(focusgraph_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(message_packages builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

# rosidl may export NumPy's include folder. CMake refuses one inside the sources, which is where .venv is.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  get_property(folders TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  list(FILTER folders EXCLUDE REGEX "/numpy/_?core/include$")
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
endif()

# The programs run under the Python that built them, which is the one that has torch.
function(install_program name module)
  file(CONFIGURE OUTPUT ${name} CONTENT "#!${Python3_EXECUTABLE}\nfrom ${module} import main\n\nmain()\n")
  # --symlink-install links to this file, so it needs the mode itself.
  file(CHMOD ${PROJECT_BINARY_DIR}/${name}
    PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/${name} DESTINATION lib/${PROJECT_NAME})
endfunction()
install_program(psfr_process focusgraph_ros.nodes.psfr_process)
install_program(model_process focusgraph_ros.nodes.model_process)
install_program(focusgraph focusgraph_ros.cli.main)
install(PROGRAMS ${PROJECT_BINARY_DIR}/focusgraph DESTINATION bin) # setup.bash puts this on the PATH

install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
install(FILES ${PROJECT_NAME}/nodes/fastdds.xml DESTINATION share/${PROJECT_NAME}/config)

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# rosidl has claimed the Python package of this name, so the sources are laid over what it generates.
# That must come last: on Rolling, rosidl's files are installed by ament_package().
ament_get_python_install_dir(python_dir)
if(NOT AMENT_CMAKE_SYMLINK_INSTALL) # whose links are all made before any install(CODE) runs
  # CMake skips a file whose time matches, which would leave rosidl's empty __init__.py.
  install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${python_dir}/${PROJECT_NAME}/__init__.py\")")
endif()
install(DIRECTORY ${PROJECT_NAME} DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
