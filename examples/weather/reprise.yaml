mcpServers:
  everything:
    command: npx
    args: [-y, "@modelcontextprotocol/server-everything"]
  filesystem:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", ./files]

permissions:
  everything: { approvalMode: writes }
  filesystem: { approvalMode: writes }
