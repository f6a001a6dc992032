mcpServers:
  filesystem:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", ./files]

permissions:
  filesystem:
    approvalMode: writes
    tools:
      create_directory: { approvalMode: auto } # harmless, so only the moves ask
