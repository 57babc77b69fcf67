package wire

// OpScreens sends the screen with its colours, and again whenever it has changed.
const OpScreens Op[None, string] = "screens"
