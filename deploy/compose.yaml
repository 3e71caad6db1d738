# Platform mode on one machine without a GPU. docs/deployment.md says how to make the three secrets.
name: placewise

x-placewise: &placewise
  build: {context: .., dockerfile: deploy/Dockerfile}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 20s

x-settings: &settings
  PLACEWISE_STORAGE: file:///published/home
  PLACEWISE_TRITON_ADDRESS: triton:8001
  PLACEWISE_MILVUS_URI: http://milvus:19530
  PLACEWISE_MILVUS_TOKEN: root:${MILVUS_PASSWORD:?see docs/deployment.md}
  PLACEWISE_WATCH_TOKEN: ${PLACEWISE_WATCH_TOKEN:?see docs/deployment.md}

services:
  gateway:
    <<: *placewise
    command: [gateway]
    environment:
      <<: *settings
      PLACEWISE_INDEXER_ADDRESS: indexer:50052
    ports: ["127.0.0.1:50051:50051"]
    volumes: [/data, "published:/published:ro"]

  indexer:
    <<: *placewise
    command: [indexer]
    environment:
      <<: *settings
      PLACEWISE_ADMIN_TOKEN: ${PLACEWISE_ADMIN_TOKEN:?see docs/deployment.md}
    ports: ["127.0.0.1:50052:50052"]
    volumes: ["indexer:/data", "published:/published", "models:/models"]
    depends_on:
      triton: {condition: service_started}
      milvus: {condition: service_healthy}

  export:
    <<: *placewise
    command: [triton, export, /models/repository, --cpu]
    restart: "no"
    volumes: ["models:/models"]

  triton:
    image: nvcr.io/nvidia/tritonserver:26.07-py3
    command:
      - tritonserver
      - --model-repository=/models/repository
      - --model-control-mode=poll
      - --repository-poll-secs=5
    user: "1000:1000"
    restart: unless-stopped
    volumes: ["models:/models:ro"]
    depends_on:
      export: {condition: service_completed_successfully}

  milvus:
    image: milvusdb/milvus:v2.6.9
    command: [milvus, run, standalone]
    environment:
      DEPLOY_MODE: STANDALONE
      ETCD_USE_EMBED: "true"
      ETCD_DATA_DIR: /var/lib/milvus/etcd
      COMMON_STORAGETYPE: local
      COMMON_SECURITY_AUTHORIZATIONENABLED: "true"
      COMMON_SECURITY_DEFAULTROOTPASSWORD: ${MILVUS_PASSWORD:?see docs/deployment.md}
    restart: unless-stopped
    healthcheck:
      test: [CMD, curl, --fail, "http://localhost:9091/healthz"]
      interval: 10s
      start_period: 2m
    volumes: ["milvus:/var/lib/milvus"]

volumes: {indexer: {}, published: {}, models: {}, milvus: {}}
