# docker compose -f docker/compose.yaml -f docker/compose.cpu.yaml ...
services:
  train:
    image: chained-ape:cpu
    build: {target: cpu}
    deploy: !reset null
  worker:
    image: chained-ape:cpu
    build: {target: cpu}
    deploy: !reset null
  server:
    image: chained-ape:cpu
    build: {target: cpu}
    deploy: !reset null
  luigid:
    image: chained-ape:cpu
    build: {target: cpu}
