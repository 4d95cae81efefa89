# A batch job on a GPU node, alone (`train`) or through Luigi's central scheduler (`worker`); and a `server`.
# docs/docker.md lists the variables. Add compose.cpu.yaml on a machine without a GPU.
name: chained-ape

# No `image`: each service gets a tag of its own, as Compose can refuse to build one tag twice at once.
x-image: &image
  pull_policy: build
  build:
    context: ..
    dockerfile: docker/Dockerfile
    target: cuda
    args: {VERSION: "${APE_IMAGE_VERSION:-}"}
  user: ${APE_USER:-1000:1000}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-job: &job
  <<: *image
  # Time to save a checkpoint after SIGTERM.
  stop_grace_period: 2m
  volumes:
    # Docker would make a missing folder for root, and the job could not write to it.
    - {type: bind, source: "${APE_DATA_DIR:-../data}", target: /data, read_only: true, bind: {create_host_path: false}}
    - {type: bind, source: "${APE_OUTPUT_DIR:-../output}", target: /output, bind: {create_host_path: false}}
    - ${APE_WORK_DIR:-work}:/work
    - ${MOSES_ROOT:-no-moses}:/moses:ro
    - /tmp
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: all, capabilities: [gpu]}

services:
  train:
    <<: *job
    profiles: [batch]
    command: luigi --module pipeline ${APE_JOB:-TrainChainedAPE}

  worker:
    <<: *job
    command: luigi --module pipeline ${APE_JOB:-TrainChainedAPE} --scheduler-host luigid --workers ${APE_WORKERS:-2}
    depends_on:
      luigid: {condition: service_healthy}

  server:
    <<: *job
    profiles: [server]
    # Inside its container it listens on every address, so it does not start without APE_API_KEY.
    command:
      - postedit
      - serve
      - ${APE_MODEL:-/output/model}
      - --host=0.0.0.0
      - --allow-host=server
      - --mt-command=${APE_MT_COMMAND:-}
    environment: [APE_API_KEY, APE_MT_TIMEOUT]
    ports: ["127.0.0.1:5000:5000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health', timeout=5)"]
      interval: 15s
      start_period: 2m

  luigid:
    <<: *image
    command: luigid --port 8082
    # The scheduler has no authentication, so only this machine may reach it.
    ports: ["127.0.0.1:8082:8082"]
    tmpfs: [/tmp]
    volumes: ["./luigid.cfg:/etc/luigi/luigi.cfg:ro"]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8082), 2)"]
      interval: 5s

volumes:
  work:
  no-moses:
