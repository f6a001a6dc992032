# Each entry excuses one check, as scenario:check. The scenario's other checks must still pass.
server:
  # With no prompts or resources there is nothing to complete.
  - completion-complete:completion-complete

  # These call a fixture tool that asks for input. elicitation.test.ts covers how the three tools ask.
  - elicitation-sep1034-defaults:elicitation-sep1034-general
  - elicitation-sep1330-enums:elicitation-sep1330-general
  - tools-call-elicitation:tools-call-elicitation

  # Reprise does not offer logging, which the next revision deprecates.
  - logging-set-level:logging-set-level
  - tools-call-with-logging:tools-call-with-logging

  # These get a fixture prompt, and no server here has one.
  - prompts-get-embedded-resource:prompts-get-embedded-resource
  - prompts-get-simple:prompts-get-simple
  - prompts-get-with-args:prompts-get-with-args
  - prompts-get-with-image:prompts-get-with-image

  # These read a fixture resource, and no server here has one.
  - resources-read-binary:resources-read-binary
  - resources-read-text:resources-read-text
  - resources-subscribe:resources-subscribe
  - resources-templates-read:resources-templates-read
  - resources-unsubscribe:resources-unsubscribe

  # Warns that there is no session id. Reprise keeps no sessions, so that any replica can answer.
  - server-sse-multiple-streams:server-sse-multiple-streams-session

  # These call a fixture tool, such as test_simple_text, that a server of three tools does not have.
  - tools-call-audio:tools-call-audio
  - tools-call-embedded-resource:tools-call-embedded-resource
  - tools-call-error:tools-call-error
  - tools-call-image:tools-call-image
  - tools-call-mixed-content:tools-call-mixed-content
  - tools-call-sampling:tools-call-sampling
  - tools-call-simple-text:tools-call-simple-text
  - tools-call-with-progress:tools-call-with-progress
