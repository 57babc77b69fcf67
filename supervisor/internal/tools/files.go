package tools

import (
	"context"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/files"
)

// fileTools returns the tools that need the grant manage. The supervisor checks that grant again at each call.
func fileTools() []tool {
	return []tool{
		define("files_list", reads, "List a folder of a pane or of a declared target. Names those if given none.",
			listFiles),
		define("files_stat", reads, "Describe a file.", statFile),
		define("files_read", reads, "Read a range of a file, from a line or a next_offset.", readFile),
		define("files_search", reads, "Find a regular expression in files.", searchFiles),
		define("files_write", adds, "Stage content for a file, or for its text old. Returns the diff.", writeFile),
		define("files_apply", destroys, "Make the staged write.", applyFile),
	}
}

type file struct {
	target
	Path string `json:"path,omitempty"`
}

func (f file) at() api.FileAt { return api.FileAt{Target: f.Target, Path: f.Path} }

type entry struct {
	Name string       `json:"name"`
	Type api.FileType `json:"type"`
	Size int64        `json:"size,omitempty"`
}

type folder struct {
	Path      string           `json:"path"`
	Roots     []string         `json:"roots"`
	Entries   []entry          `json:"entries"`
	Truncated bool             `json:"cut,omitempty"`
	Targets   []api.FileTarget `json:"targets,omitempty"`
}

func listFiles(ctx context.Context, client *api.Client, in file) (folder, error) {
	listing, err := client.ListFiles(ctx, api.FileList{FileAt: in.at(), Limit: files.ModelEntries})
	list := folder{Path: listing.Path, Roots: listing.Roots, Entries: []entry{}, Truncated: listing.Truncated}
	for _, info := range listing.Entries {
		list.Entries = append(list.Entries, entry{info.Name, info.Type, info.Size})
	}
	if err == nil && in.Target == "" {
		list.Targets, err = client.FileTargets(ctx, api.Origin{})
	}
	return list, err
}

func statFile(ctx context.Context, client *api.Client, in file) (api.FileInfo, error) {
	return client.StatFile(ctx, in.at())
}

type readArgs struct {
	file
	Line   int `json:"line,omitempty"`
	Offset int `json:"offset,omitempty"`
}

func readFile(ctx context.Context, client *api.Client, in readArgs) (files.Range, error) {
	content, err := client.ReadFile(ctx, api.FileRead{
		FileAt: in.at(), Line: in.Line, Offset: in.Offset, Limit: files.ModelBytes,
	})
	return files.RangeOf(content, false), err
}

type searchArgs struct {
	file
	Pattern string `json:"pattern"`
}

func searchFiles(ctx context.Context, client *api.Client, in searchArgs) (api.FileMatches, error) {
	return client.SearchFiles(ctx, api.FileSearch{FileAt: in.at(), Pattern: in.Pattern, Limit: files.ModelMatches})
}

type writeArgs struct {
	file
	Content string `json:"content"`
	Old     string `json:"old,omitempty"`
}

type writeResult struct {
	Path      string `json:"path"`
	Diff      string `json:"diff"`
	Truncated bool   `json:"cut,omitempty"`
	// Next is said here, where it costs tokens only when it is needed.
	Next string `json:"next"`
}

func writeFile(ctx context.Context, client *api.Client, in writeArgs) (writeResult, error) {
	write, err := client.WriteFile(ctx, api.FileWrite{FileAt: in.at(), Content: []byte(in.Content), Old: in.Old})
	diff, truncated := files.TruncateDiff(write.Diff)
	return writeResult{write.Path, diff, truncated,
		"nothing has changed yet: call files_apply with the same target and path"}, err
}

func applyFile(ctx context.Context, client *api.Client, in file) (api.FileInfo, error) {
	return client.ApplyFile(ctx, api.FileApply{FileAt: in.at()})
}
