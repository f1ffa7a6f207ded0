# The nightly gate as a scheduled GitLab CI job, for a shell runner that has loadline and keeps the
# store from night to night. Give the password as a masked MYSQL_PWD or PGPASSWORD variable.
# Measure the reference once, into that store: loadline run SCENARIO URL --prepare --label reference
loadline-nightly:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  tags: [benchmark]
  resource_group: loadline # two at once would measure each other
  timeout: 12h
  variables:
    LOADLINE_STORE: /var/lib/loadline/loadline.db
    REFERENCE: reference
    URL: mysql://bench@db1/sbtest
  script:
    # Without `|| exit $?`, GitLab may report 1 for any failure, and would not see an exit status of 4.
    - loadline check "$REFERENCE" "$URL" --label nightly --format junit > loadline.xml || exit $?
  after_script:
    # A night that measured nothing has only its error to show, and `latest` is the night before.
    - if grep -q '<testsuite name=".* against ' loadline.xml; then loadline report "$REFERENCE" latest --output report.html; fi
  allow_failure:
    exit_codes: 4 # inconclusive shows as a warning
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: loadline.xml
