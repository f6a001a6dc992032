mcpServers:
  filesystem:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", ./files]

permissions:
  filesystem:
    approvalMode: writes # reads go ahead, and anything else asks first
    tools:
      write_file: { approvalMode: auto } # the server cannot leave ./files, so never reaches this policy
