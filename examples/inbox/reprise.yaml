mcpServers:
  filesystem:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", ./files]

permissions:
  filesystem:
    approvalMode: writes
    tools:
      create_directory: { approvalMode: auto, effect: idempotent } # harmless even twice, so only the moves ask
