# From the repository's root: docker build -f deploy/Dockerfile -t placewise .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/placewise && /opt/placewise/bin/pip install --no-cache-dir '/source[platform]' s3fs

FROM python:3.11-slim
# The user of Triton's image has the same id. Compose's volumes take their owner from these folders.
RUN useradd --uid 1000 placewise && install -d -o placewise -g placewise /data /models /published
COPY --from=build /opt/placewise /opt/placewise
ENV PATH=/opt/placewise/bin:$PATH PLACEWISE_HOME=/data/home PLACEWISE_HOST=0.0.0.0
USER 1000:1000
EXPOSE 50051 50052
ENTRYPOINT ["placewise"]
CMD ["--help"]
