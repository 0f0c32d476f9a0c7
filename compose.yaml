# SKILL_EVAL_REPO=/path/to/repository docker compose run --rm skill-eval validate skills/my-skill
name: skill-eval
services:
  skill-eval:
    image: skill-eval-runner
    build:
      context: .
      network: ${SKILL_EVAL_BUILD_NETWORK:-default}
    init: true
    network_mode: ${SKILL_EVAL_RUNNER_NETWORK:-bridge}
    volumes:
      - ${SKILL_EVAL_REPO:-.}:/repo
      - ${SKILL_EVAL_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - ${GITHUB_STEP_SUMMARY:-/dev/null}:${GITHUB_STEP_SUMMARY:-/run/no-step-summary}
    environment:
      - ANTHROPIC_API_KEY
      - ANTHROPIC_BASE_URL
      - OPENAI_API_KEY
      - OPENAI_BASE_URL
      - GOOGLE_API_KEY
      - GEMINI_API_KEY
      - GOOGLE_BASE_URL
      - MINE_API_KEY
      - MINE_BASE_URL
      - AWS_ACCESS_KEY_ID
      - AWS_SECRET_ACCESS_KEY
      - AWS_SESSION_TOKEN
      - AWS_BEARER_TOKEN_BEDROCK
      - AWS_REGION
      - AWS_DEFAULT_REGION
      - BEDROCK_REGION
      - BEDROCK_BASE_URL
      - EVAL_MODEL
      - SKILL_EVAL_BUILD_NETWORK
      - CI
      - GITHUB_STEP_SUMMARY
      - DOCKER_HOST=unix:///var/run/docker.sock
