# docker compose -f docker/compose.yaml -f docker/compose.cpu.yaml ...
services:
  train:
    build: {target: cpu}
    deploy: !reset null
  worker:
    build: {target: cpu}
    deploy: !reset null
  server:
    build: {target: cpu}
    deploy: !reset null
  luigid:
    build: {target: cpu}
