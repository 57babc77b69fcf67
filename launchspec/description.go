package launchspec

// DescriptionFormat is the version of the format in which agents are described.
const DescriptionFormat = 1

// A Description is an agent's own interface as data. [ParseDescription] reads one from TOML, and
// docs/describing.md is its reference. It survives JSON unchanged, and is never changed once it is read.
type Description struct {
	// Name is the kind's name. It comes from the file's name.
	Name    string `toml:"-" json:"name"`
	Format  int    `toml:"format" json:"format"`
	Command string `toml:"command" json:"command"`
	Install string `toml:"install" json:"install,omitzero"`
	// Tested has the one version that is known to work, or the oldest and the newest.
	Tested []string `toml:"tested" json:"tested,omitzero"`

	Env          DescribedEnv          `toml:"env" json:"env,omitzero"`
	Args         DescribedArgs         `toml:"args" json:"args,omitzero"`
	Conversation DescribedConversation `toml:"conversation" json:"conversation,omitzero"`
	// Launch is added to every launch in a pane, and Tools to each that has MCP servers of berth's.
	Launch Additions      `toml:"launch" json:"launch,omitzero"`
	Tools  DescribedTools `toml:"tools" json:"tools,omitzero"`

	State   DescribedState    `toml:"state" json:"state,omitzero"`
	Hooks   DescribedHooks    `toml:"hooks" json:"hooks,omitzero"`
	Input   DescribedInput    `toml:"input" json:"input,omitzero"`
	Dialogs []DescribedDialog `toml:"dialog" json:"dialogs,omitzero"`
}

// DescribedEnv says which variables and folders are the agent's.
type DescribedEnv struct {
	// Needs is [Kind.Needs]. Markers and Overrides are those of [Traits].
	Needs     []string `toml:"needs" json:"needs,omitzero"`
	Markers   []string `toml:"markers" json:"markers,omitzero"`
	Overrides []string `toml:"overrides" json:"overrides,omitzero"`
	// Password is the variable that locks an API which the agent may open.
	Password string `toml:"password" json:"password,omitzero"`
	// State is [Traits.StatePaths].
	State []PathPattern `toml:"state" json:"state,omitzero"`
	// Config has the person's configuration files, and ProjectConfig those of a project, relative to
	// its folder. The agent needs the variables that they refer to.
	Config        []PathPattern `toml:"config" json:"config,omitzero"`
	ProjectConfig []string      `toml:"project_config" json:"project_config,omitzero"`
}

// DescribedArgs sorts the agent's arguments by what they mean to berth. A flag that is not listed takes no value.
type DescribedArgs struct {
	// OneShot has the flags and subcommands with which the agent holds no conversation that berth can follow.
	OneShot []Flag `toml:"one_shot" json:"one_shot,omitzero"`
	// Resume has the flags whose value is the id of a conversation to continue, and Fork those with which
	// the chosen conversation is copied. Conversation has all others that choose one.
	Resume       []Flag `toml:"resume" json:"resume,omitzero"`
	Fork         []Flag `toml:"fork" json:"fork,omitzero"`
	Conversation []Flag `toml:"conversation" json:"conversation,omitzero"`
	// Prompt has the flags whose value is a first prompt.
	Prompt []Flag `toml:"prompt" json:"prompt,omitzero"`
	// Folder has the flags that choose the working folder.
	Folder []Flag `toml:"folder" json:"folder,omitzero"`
	// Secret has the flags whose value is a credential, which berth neither stores nor puts on a command line.
	Secret []Flag `toml:"secret" json:"secret,omitzero"`
	// Restrict has the flags that limit what the agent may do.
	Restrict []Flag `toml:"restrict" json:"restrict,omitzero"`
	// Other has the remaining flags that take a value.
	Other []Flag `toml:"other" json:"other,omitzero"`
	// Words says what an argument is that is no flag, value or subcommand.
	Words WordMeaning `toml:"words" json:"words,omitzero"`
}

// A WordMeaning is what a positional argument is to an agent. The empty one means nothing to berth.
type WordMeaning string

// The meanings.
const (
	WordsArePrompt  WordMeaning = "prompt"
	WordsAreFolder  WordMeaning = "folder"
	WordsAreOneShot WordMeaning = "one_shot"
)

// DescribedConversation has the arguments with which berth chooses a conversation.
type DescribedConversation struct {
	// New starts one with the id that berth has chosen. Without it, the agent's hooks tell the id.
	New    []Template `toml:"new" json:"new,omitzero"`
	Resume []Template `toml:"resume" json:"resume,omitzero"`
	Fork   []Template `toml:"fork" json:"fork,omitzero"`
	// Saved has globs, one of which matches a file once the conversation can be resumed.
	Saved []PathPattern `toml:"saved" json:"saved,omitzero"`
	// ExitsIfMissing is set for an agent that exits when it lacks the conversation that it is asked for.
	ExitsIfMissing bool `toml:"exits_if_missing" json:"exits_if_missing,omitzero"`
}

// Additions are what berth gives one launch, and no other run of the agent.
type Additions struct {
	Args []Template          `toml:"args" json:"args,omitzero"`
	Env  map[string]Template `toml:"env" json:"env,omitzero"`
	// JSON has the variables that hold a JSON object. The person's own value is merged with each.
	JSON map[string]Template `toml:"json" json:"json,omitzero"`
	// Files has the content of private files, by name.
	Files map[string]Template `toml:"files" json:"files,omitzero"`
	// Extends has, for a JSON file that takes the place of one of the person's, the paths at which
	// that may be. The first file that exists is merged with it.
	Extends map[string][]PathPattern `toml:"extends" json:"extends,omitzero"`
}

// DescribedTools says how the agent is given berth's MCP servers.
type DescribedTools struct {
	Additions
	// Server is the JSON of one server. By default it has "command" and "args".
	Server Template `toml:"server" json:"server,omitzero"`
	// Tool is how the agent's rules name one of berth's tools. By default it is the tool's own name.
	Tool Template `toml:"tool" json:"tool,omitzero"`
	// Rules is for an agent in which berth's rules for tools would override the person's. It is the key of those
	// rules in the agent's configuration, and in the JSON variable that is applied after its files.
	Rules string `toml:"rules" json:"rules,omitzero"`
}

// A StateSource is something that tells what an agent is doing.
type StateSource string

// The sources.
const (
	FromReports StateSource = "reports"
	FromHooks   StateSource = "hooks"
	FromScreen  StateSource = "screen"
)

// DescribedState says where the agent's state comes from.
type DescribedState struct {
	From []StateSource `toml:"from" json:"from,omitzero"`
	// Idle, Working and Blocked are the rules of [FromScreen].
	Idle    ScreenRule `toml:"idle" json:"idle,omitzero"`
	Working ScreenRule `toml:"working" json:"working,omitzero"`
	Blocked ScreenRule `toml:"blocked" json:"blocked,omitzero"`
	// Ignore matches what is taken out of the screen's text before any rule sees it, such as a scroll bar.
	Ignore ScreenRule `toml:"ignore" json:"ignore,omitzero"`
}

// A ScreenRule is a regular expression for the text of the screen. Its ^ and $ match at each line.
type ScreenRule string

// Expression returns the rule as package regexp takes it.
func (r ScreenRule) Expression() string { return "(?m)" + string(r) }

// DescribedInput is the agent's input box.
type DescribedInput struct {
	// Submit and Interrupt are keys as "berth send" names them, with spaces between several.
	Submit    string `toml:"submit" json:"submit,omitzero"`
	Interrupt string `toml:"interrupt" json:"interrupt,omitzero"`
	// DraftBlocksInterrupt is set if those keys interrupt only while the box is empty.
	DraftBlocksInterrupt bool `toml:"draft_blocks_interrupt" json:"draft_blocks_interrupt,omitzero"`
	// Commands has the characters that make a command of a text which starts with one.
	Commands string `toml:"commands" json:"commands,omitzero"`
	// Exits has the whole texts that are commands, such as "quit", in any letter case.
	Exits []string `toml:"exits" json:"exits,omitzero"`
	// Box matches while the box shows and takes keys, and Empty while it also holds no draft.
	Box   ScreenRule `toml:"box" json:"box,omitzero"`
	Empty ScreenRule `toml:"empty" json:"empty,omitzero"`
	// UnknownCommand matches once the agent has said that it lacks the command in the group "name".
	UnknownCommand ScreenRule `toml:"unknown_command" json:"unknown_command,omitzero"`
	// Start matches what is left of the cursor while nothing has been typed. It is for a box that shows suggestions.
	Start ScreenRule `toml:"start" json:"start,omitzero"`
	// Tab is what the box makes of a tab, and Trims is set if it drops the white space around a text.
	Tab   string `toml:"tab" json:"tab,omitzero"`
	Trims bool   `toml:"trims" json:"trims,omitzero"`
	// AttachesPaths is set if the box makes an attachment of a pasted text that only names files.
	AttachesPaths bool `toml:"attaches_paths" json:"attaches_paths,omitzero"`
	// Longest is the most bytes that the box passes on unchanged.
	Longest int `toml:"longest" json:"longest,omitzero"`
}

// A DescribedDialog is a question that berth can answer.
type DescribedDialog struct {
	// Type is "permission", which is the default, "form", "plan", "trust" or "dialog".
	Type string `toml:"type" json:"type,omitzero"`
	// Screen matches while the dialog shows. Its groups "text" and "command" say what is asked.
	Screen ScreenRule `toml:"screen" json:"screen"`
	// Allow and Deny are keys, which must mean that wherever the dialog's pointer is.
	Allow string `toml:"allow" json:"allow,omitzero"`
	Deny  string `toml:"deny" json:"deny,omitzero"`
	// Always has the keys that also allow later calls. They are offered if the group "always" has found a label.
	Always string `toml:"always" json:"always,omitzero"`
	// Choice matches each option in the group "choices". Its group "label" is the option, and "pointer" is
	// there at the one that Enter would pick. Up and Down move the pointer.
	Choice ScreenRule `toml:"choice" json:"choice,omitzero"`
	// OwnWords starts the label of the choice at which the person types an answer.
	OwnWords string `toml:"own_words" json:"own_words,omitzero"`
}
