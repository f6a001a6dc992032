# Each entry excuses one check, as scenario:check. The scenario's other checks must still pass.
server:
  # as-server.test.ts judges its checks one by one, because some depend on the machine's speed.
  - server-stateless

  # A server's question becomes a decision of the run. These answer by the server's own key, without Reprise's state.
  - input-required-result-basic-elicitation:sep-2322-elicitation-incomplete
  - input-required-result-ignore-extra-params:sep-2322-ignore-unexpected-params

  # A run outlives its client, so Reprise offers servers neither sampling nor roots, which this revision deprecates.
  - input-required-result-basic-list-roots:sep-2322-list-roots-incomplete
  - input-required-result-basic-sampling:sep-2322-sampling-incomplete
  - input-required-result-capability-check:sep-2322-respect-client-capabilities
  - input-required-result-multiple-input-requests:sep-2322-multiple-inputs-incomplete

client:
  # It passes null for a boolean, and Reprise sends no call whose arguments break the tool's schema.
  - http-custom-headers:sep-2243-client-omit-null
