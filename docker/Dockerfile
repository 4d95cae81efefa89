# From the repository's root:
#   docker build -f docker/Dockerfile --target cuda -t chained-ape:cuda .
#   docker build -f docker/Dockerfile --target cpu -t chained-ape:cpu .
# The build does not see .git, so --build-arg VERSION=... gives the package its version.
ARG PYTHON_IMAGE=python:3.15.1-slim-trixie

FROM ${PYTHON_IMAGE} AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/* \
    && python -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH \
    PIP_CONSTRAINT=/source/requirements/docker.txt \
    PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements/docker.txt requirements/install-kenlm requirements/
# The locked Luigi runs on Python 3.15, but does not yet declare it.
RUN pip install --ignore-requires-python luigi && requirements/install-kenlm

# PyPI's torch brings the CUDA libraries with it, so the host needs only the driver.
FROM build AS build-cuda
RUN pip install torch
COPY . .
ARG VERSION
RUN SETUPTOOLS_SCM_PRETEND_VERSION_FOR_CHAINED_APE="${VERSION}" pip install ".[pretrained,server]"

FROM build AS build-cpu
ARG TORCH_CPU_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "${TORCH_CPU_INDEX}" torch
COPY . .
ARG VERSION
RUN SETUPTOOLS_SCM_PRETEND_VERSION_FOR_CHAINED_APE="${VERSION}" pip install ".[pretrained,server]"

FROM ${PYTHON_IMAGE} AS runtime
# libgomp and Perl are for a Moses mounted at /moses.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 perl tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group ape \
    && install --directory --mode 1777 /work /output \
    && install --directory /data /moses
# USER and HOME serve `docker run --user`, whose id has no account here. Compiled kernels and downloaded
# translators are cached on the work volume.
ENV PATH=/opt/venv/bin:$PATH \
    USER=ape \
    HOME=/tmp \
    XDG_CACHE_HOME=/work/.cache \
    PYTHONUNBUFFERED=1
VOLUME ["/data", "/work", "/output"]
# From here, the default folders `work` and `output` are the volumes.
WORKDIR /
USER 1000:1000
ENTRYPOINT ["tini", "--"]
CMD ["postedit", "--help"]

FROM runtime AS cpu
COPY --from=build-cpu /opt/venv /opt/venv

FROM runtime AS cuda
# torch hands some operations to Triton, which compiles a C module when it first runs.
USER root
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
USER 1000:1000
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/venv /opt/venv
