package gemini

// systemFolder has an administrator's settings.
const systemFolder = "/etc/gemini-cli"
