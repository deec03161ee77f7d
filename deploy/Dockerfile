# From the repository's root: docker build --file deploy/Dockerfile --tag ticketsmith .

FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv==0.14.0
# With a Python of its own, /opt/ticketsmith can be copied into any glibc image.
ENV UV_PYTHON_INSTALL_DIR=/opt/ticketsmith/python
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN uv venv --managed-python --python 3.13 /opt/ticketsmith/venv \
    && uv pip install --python /opt/ticketsmith/venv --no-cache --compile-bytecode \
        --constraint constraints.txt ".[all]" \
    && mkdir /opt/ticketsmith/bin \
    && ln -s ../venv/bin/smith /opt/ticketsmith/bin/smith

FROM python:3.13-slim
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home smith \
    && install --directory --owner smith --group smith --mode 700 /data
COPY --from=build /opt/ticketsmith /opt/ticketsmith
ENV PATH=$PATH:/opt/ticketsmith/bin SMITH_HOME=/data SMITH_LOG_FORMAT=json
USER 10001:10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["tini", "--", "smith"]
CMD ["serve", "--host", "0.0.0.0"]
