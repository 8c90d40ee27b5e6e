FROM python:3.11-slim-bookworm AS build
WORKDIR /src
RUN python -m venv /opt/kubeverdict
COPY . .
# This generates the stubs, with tools that stay behind in pip's build environment.
RUN /opt/kubeverdict/bin/pip install --no-cache-dir --constraint constraints.txt . \
    && /opt/kubeverdict/bin/pip uninstall --yes pip setuptools

FROM python:3.11-slim-bookworm
COPY --from=build /opt/kubeverdict /opt/kubeverdict
ENV PATH=/opt/kubeverdict/bin:$PATH \
    KUBEVERDICT_LISTEN=:50051 \
    KUBEVERDICT_METRICS_LISTEN=:9464
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
EXPOSE 50051 9464
# The metrics port never speaks TLS, so this needs no certificate.
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s \
    CMD no_proxy=127.0.0.1 python -c "from urllib.request import urlopen; \
urlopen('http://127.0.0.1:${KUBEVERDICT_METRICS_LISTEN##*:}/healthz')"
# No shell in between, so that SIGTERM reaches the server.
ENTRYPOINT ["kubeverdict"]
CMD ["serve"]
