package gemini

// systemFolder has an administrator's settings.
const systemFolder = "/Library/Application Support/GeminiCli"
