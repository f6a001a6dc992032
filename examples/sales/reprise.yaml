mcpServers:
  filesystem:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", .]

permissions:
  filesystem:
    approvalMode: writes # reads go ahead, and anything else asks first
    tools:
      write_file: { approvalMode: auto } # the server cannot leave this folder
