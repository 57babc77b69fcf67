# berth's keys for tmux. To load them, put this last in your tmux.conf:
#   run-shell 'berth tmux-init | tmux source-file -'
# A key that is bound already is left as it is.

set-option -g @berth @BERTH@

# U takes back the last turn of the agent in the current pane.
if-shell '! tmux list-keys -T prefix U' {
	bind-key -N 'berth: undo the last turn' U if-shell -F '#{@berth_pane}' {
		confirm-before -p 'undo the last turn of #{@berth_pane}? (y/n)' {
			run-shell -b '#{@berth} undo -d #{@berth_pane} 2>&1 >/dev/null || true'
		}
	} { display-message 'berth: no agent in this pane' }
}

# F forks it into a split.
if-shell '! tmux list-keys -T prefix F' {
	bind-key -N 'berth: fork into a split' F if-shell -F '#{@berth_pane}' {
		run-shell -b '#{@berth} fork -d --split #{@berth_pane} 2>&1 >/dev/null || true'
	} { display-message 'berth: no agent in this pane' }
}

# H hands it off to its other lane.
if-shell '! tmux list-keys -T prefix H' {
	bind-key -N 'berth: hand off to the other lane' H if-shell -F '#{@berth_pane}' {
		run-shell -b '#{@berth} handoff -d --lane #{@berth_other_lane} #{@berth_pane} 2>&1 >/dev/null || true'
	} { display-message 'berth: no agent in this pane' }
}

# A shows all agents in a popup.
if-shell '! tmux list-keys -T prefix A' {
	bind-key -N 'berth: all agents' A run-shell -b \
		'tmux display-popup -EE -w 90% -h 90% -c #{q:client_name} #{q:@berth}\ top\ --popup\ #{@berth_pane} || true'
}

# tmux tells nobody that a pane was moved or looked at, so these have berth ask.
set-hook -g 'window-layout-changed[8411]' { run-shell -b '#{@berth} internal look || true' }
set-hook -g 'session-window-changed[8411]' { run-shell -b '#{@berth} internal look || true' }
set-hook -g 'client-session-changed[8411]' { run-shell -b '#{@berth} internal look || true' }
if-shell -F '#{m:3.2*,#{version}}' {
	set-hook -g 'pane-focus-in[8411]' { run-shell -b '#{@berth} internal look || true' }
} {
	set-hook -g 'client-focus-in[8411]' { run-shell -b '#{@berth} internal look || true' }
}
