server: []
