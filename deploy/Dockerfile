# From the repository's root: docker build -f deploy/Dockerfile -t prosodist .
FROM python:3.14-slim-trixie AS build
ENV PIP_NO_CACHE_DIR=1
# Parselmouth has no wheel for ARM, so pip compiles it there. It fetches CMake itself, and Ninja uses every core.
RUN [ "$(uname -m)" = x86_64 ] \
    || { apt-get update && apt-get install -y --no-install-recommends g++ make ninja-build; }
WORKDIR /source
COPY requirements.txt ./
RUN python -m venv /opt/prosodist && /opt/prosodist/bin/pip install -r requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY api api
COPY prosody_core prosody_core
COPY scoring scoring
RUN /opt/prosodist/bin/pip install --no-deps .
# The speech model goes into the image, so that a container needs neither the internet nor a writable cache.
# The build fails unless the bundled sample can be scored.
RUN XDG_CACHE_HOME=/opt/prosodist/cache HF_HOME=/tmp/hub \
    /opt/prosodist/bin/python -P -c "from scoring.jobs.child import prepare; prepare('')" \
    && chmod -R a+rX /opt/prosodist/cache

FROM python:3.14-slim-trixie
# The client is for `backup` and `restore`.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client && rm -rf /var/lib/apt/lists/*
RUN useradd --system --uid 10001 --user-group --home-dir /var/lib/prosodist prosodist \
    && install -d -o prosodist -g prosodist -m 700 /var/lib/prosodist
COPY --from=build /opt/prosodist /opt/prosodist
ENV PATH=/opt/prosodist/bin:$PATH \
    XDG_CACHE_HOME=/opt/prosodist/cache \
    PROSODIST_DATA_DIR=/var/lib/prosodist
USER 10001:10001
VOLUME /var/lib/prosodist
EXPOSE 8000
ENTRYPOINT ["prosodist"]
CMD ["serve", "--host=0.0.0.0"]
