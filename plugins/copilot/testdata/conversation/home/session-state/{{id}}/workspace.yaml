id: {{id}}
