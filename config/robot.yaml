# A parameter file to start from: every setting with its default, and a limit on the memory's size.
# `make reference` writes it, so edit a copy.
/**:
  ros__parameters:
    # The memory file.
    # memory: "~/.ros/focusgraph/memory.db"

    # The camera's topic, of images or of video. For several cameras, their topics with commas between.
    # camera.image_topic: "image"

    # What the picture is. Empty: as its topic, tags and content say. `plain`: never cut into views.
    # camera.image_kind: ""  # `raw`, `rectified`, `plain`, `panorama`, `side_by_side`, `top_bottom`, `two_fisheyes`

    # How far to turn pictures clockwise to set them upright. 0: as tf says. 360: never.
    # camera.rotation_deg: 0  # ≥ -270, ≤ 360

    # Each camera's depth, aligned or not. With it, goals also give the object's position.
    # camera.depth_topic: ""

    # The length that a depth of 1 stands for. 0: a millimetre in whole numbers, and a metre in floats.
    # camera.depth_unit_m: 0.0  # ≥ 0, ≤ 1

    # The `CameraInfo` that goes with the depth. Empty: `camera_info` beside the depth or the image.
    # camera.info_topic: ""

    # Odometry, used where tf has no pose.
    # camera.odom_topic: "odom"

    # A localiser's poses, used where tf doesn't reach the map; or a `NavSatFix`, where all else fails.
    # camera.pose_topic: "amcl_pose"

    # SLAM's optimised poses, as a `Path` or slam_toolbox's markers. Empty: slam_toolbox's or rtabmap's.
    # camera.path_topic: ""

    # The `OccupancyGrid`, whose walls tell which map the robot is on.
    # camera.map_topic: "map"

    # A name for the map, where no grid is published or two floors have the same walls.
    # camera.map_id: ""

    # The frame in which poses are stored.
    # camera.map_frame: "map"

    # The frame that stands in while there is no transform to the map.
    # camera.odom_frame: "odom"

    # The frame whose pose a goal gives.
    # camera.base_frame: "base_link"

    # How long a frame waits for its transform.
    # camera.pose_wait_s: 1.0  # ≥ 0, ≤ 10

    # The most frames stored in a second.
    # recording.fps: 2.0  # > 0, ≤ 60

    # Stored frames in a clip.
    # recording.clip_frames: 16  # ≥ 1, ≤ 256

    # Store and embed fewer frames while nothing changes.
    # recording.skip_unchanged: true

    # Blur faces before a picture is stored or sent to a server. If that can't be done, nothing is stored.
    # recording.blur_faces: false

    # YuNet's repository on the Hugging Face hub, or its `.onnx` file.
    # recording.face_detector: "opencv/face_detection_yunet"

    # Show a capable MLLM every frame of a clip, as the paper does, in place of four.
    # recording.caption_whole_clip: false

    # Embed every stored frame, not only those that add something. It takes about three times as long.
    # recording.embed_every_frame: false

    # Read the writing in the frames, so that a question can ask for a sign by its words.
    # recording.read_signs: true

    # Where there is depth, put the things that the robot passes on the map, with no question asked.
    # recording.map_things: true

    # A patch that keeps less than this share of its tracks is lost (τ_r).
    # psfr.retention_threshold: 0.5  # > 0, ≤ 1

    # A frame that loses this many of the 13 patches is an event (k_min).
    # psfr.event_patches: 3  # ≥ 1, ≤ 13

    # Past this size old clips are thinned, then deleted. 0: no limit.
    retention.max_size_gb: 20.0  # ≥ 0

    # Clips are thinned at half this age, and deleted past it. 0: no limit.
    # retention.max_age_days: 0.0  # ≥ 0

    # Where the MLLM runs. `auto`: tethered if `url` is set, else on CUDA if there is one, else the CPU.
    # models.profile: "auto"  # `auto`, `cpu`, `gpu`, `tethered`

    # The MLLM's name or folder, or its name on the server. Empty: the profile's own.
    # models.mllm: ""

    # A `capable` MLLM can write JSON, and a `small` one is asked in plain words. `auto`: by its name.
    # models.mllm_kind: "auto"  # `auto`, `capable`, `small`

    # The model that embeds frames and phrases. A memory keeps its own until it is reindexed.
    # models.embedder: "google/siglip2-base-patch16-224"

    # The model that embeds captions and questions.
    # models.sentence_embedder: "sentence-transformers/all-MiniLM-L6-v2"

    # A file from `focusgraph calibrate`. Empty: the one that was fitted to the `cpu` profile's models.
    # models.calibration: ""

    # An OpenAI-compatible server, such as `http://host:8000/v1`. Its key is `FOCUSGRAPH_API_KEY`.
    # models.url: ""

    # CPU threads for the models. 0: one for background work, and half the cores for a question.
    # models.threads: 0  # ≥ 0, ≤ 256

    # The GPU memory within which the `gpu` profile picks its MLLM. 0: 85% of the GPU's.
    # models.gpu_memory_gb: 0.0  # ≥ 0

    # `retrieval`, `prompted`, or the folder or hub name of a trained Scene-Caption LLM Selector.
    # selector.name: "retrieval"

    # A trained selector's beams: 1 is FocusGraph-s, and 5 is FocusGraph-m.
    # selector.beams: 1  # ≥ 1, ≤ 16

    # The fewest clips that a trained selector names. With 1 it stops when it likes, as in the paper.
    # selector.min_clips: 8  # ≥ 1, ≤ 8

    # Whether the prompted and trained selectors read each clip's time range with its caption.
    # selector.time_ranges: true

    # The paper method's keyframes: `psfr`, `uniform`, or a Python file with `select`, which is run.
    # selector.keyframes: "psfr"

    # How much keyframes are spread over time, against relevance (β_sel). 0: the most relevant.
    # forte.coverage_weight: 1.0  # ≥ 0, ≤ 1000

    # How much scoring is spread over time, against predicted relevance (β_acq).
    # forte.exploration_weight: 3.5  # ≥ 0, ≤ 1000

    # The same for the checks of candidates. 0: the most likely are checked, wherever they are.
    # forte.check_spread: 0.5  # ≥ 0, ≤ 1000

    # How far in time a frame's score says something of its neighbours (ℓ).
    # forte.length_scale_s: 10.0  # ≥ 0.01, ≤ 3600

    # The variance of a score (ε). The paper's 1e-12 overshoots where scored frames are close together.
    # forte.noise: 0.01  # ≥ 1e-12, ≤ 1

    # `sightings`: plan the question and reason over sightings. `paper`: FocusGraph as published.
    # recall.method: "sightings"  # `sightings`, `paper`

    # Clips whose frames are searched for each thing that a question names.
    # recall.clips: 64  # ≥ 4, ≤ 4096

    # The most candidates that the MLLM judges for each thing. More checks also search more closely.
    # recall.checks: 4  # ≥ 1, ≤ 256

    # Frames given as evidence (K).
    # recall.keyframes: 8  # ≥ 1, ≤ 64

    # A question's deadline, where it brings none.
    # recall.timeout_s: 60.0  # > 0, ≤ 3600

    # How far from a thing the pose that faces it should be.
    # recall.stand_off_m: 1.0  # > 0, ≤ 20

    # From the picture's left to its right. With it, a camera with no depth places things. 0: unknown.
    # recall.field_of_view_deg: 0.0  # ≥ 0, < 170

    # Poses that move faster than this are a jump in localisation.
    # recall.max_speed_mps: 2.5  # > 0, ≤ 100

    # Allow the action to send goals to Nav2. Setting it false on the query node cancels a drive.
    # driving.enabled: false

    # An answer or a goal with less confidence is not driven to.
    # driving.min_confidence: 0.8  # ≥ 0, ≤ 1

    # The longest that an errand takes, where it brings no limit.
    # driving.max_time_s: 600.0  # > 0, ≤ 86400

    # The farthest that an errand drives, where it brings no limit.
    # driving.max_distance_m: 200.0  # > 0, ≤ 10000

    # Let `memory/forget` erase frames. The command `focusgraph forget` always works.
    # access.allow_forget: false

    # Let `memory/get_picture` and `memory/teach` take any id, not only one that a reply or an alert gave.
    # access.allow_any_picture: false

    # The address on which the live page listens. `0.0.0.0` lets other machines open its link.
    # web.host: "127.0.0.1"

    # The live page's port. 0 takes any that is free.
    # web.port: 8470  # ≥ 0, ≤ 65535

    # Configure and activate the nodes at once. Turn it off under a lifecycle manager.
    # lifecycle.autostart: true
