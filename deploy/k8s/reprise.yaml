# Every service reads this. See docs/reference/configuration.md.
mcpServers: {}

http:
  # Add the name of your ingress, and give its address as publicUrl.
  allowedHosts: [gateway, gateway.reprise, gateway.reprise.svc, gateway.reprise.svc.cluster.local]

executor:
  # The executor's memory limit and KEDA's target are sized for this.
  slots: 32

sandbox:
  # It needs only what a restricted pod allows. An executor that cannot confine programs does not start.
  confinement: required
  processes: 16
