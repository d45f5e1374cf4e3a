# Runs `castally nightly` in scheduled and manual pipelines, and keeps its history in the cache.
# Add the schedule under Build > Pipeline schedules. To accept the history's open regressions,
# start a pipeline by hand with the reason in the variable CASTALLY_ACCEPT.
castally-nightly:
  image: python:3.11-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  # Two runs at once would each save a history that lacks the other.
  resource_group: castally-nightly
  timeout: 2h
  variables:
    GIT_DEPTH: "0" # the base may be many commits back
  cache:
    key: castally-history
    paths: [.castally/history.db]
    when: always
  script:
    - apt-get update -q && apt-get install -qy openjdk-17-jdk-headless iproute2 valgrind
    - |
      @INSTALL@
    - |
      if [ -n "$CASTALLY_ACCEPT" ]; then
        @CASTALLY@ history accept --history .castally/history.db --reason="$CASTALLY_ACCEPT"
      fi
    - |
      @CASTALLY@ nightly @SCENARIOS@ --machine gitlab
  artifacts:
    when: always
    paths: [.castally/]
    reports:
      junit: .castally/nightly/junit*.xml
