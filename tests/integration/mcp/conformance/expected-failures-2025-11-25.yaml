# Each entry excuses one check, as scenario:check. The scenario's other checks must still pass.
server:
  # A request to the client needs a session over HTTP, and Reprise keeps none, so that any replica can answer.
  - elicitation-sep1034-defaults:elicitation-sep1034-general
  - elicitation-sep1330-enums:elicitation-sep1330-general
  - tools-call-elicitation:tools-call-elicitation

  # A run outlives its client, so Reprise offers servers no sampling.
  - tools-call-sampling:tools-call-sampling

  # Reprise does not offer logging, which the next revision deprecates.
  - logging-set-level:logging-set-level
  - tools-call-with-logging:tools-call-with-logging

client: []
