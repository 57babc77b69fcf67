package syntax

func languages() []Language {
	var (
		slashes  = Region{open: "//", role: comment}
		starred  = Region{open: "/*", close: "*/", role: comment, spans: true}
		hash     = Region{open: "#", role: comment, spaced: true}
		markup   = Region{open: "<!--", close: "-->", role: comment, spans: true}
		double   = Region{open: `"`, close: `"`, role: quoted, escapes: true}
		single   = Region{open: "'", close: "'", role: quoted, escapes: true}
		verbatim = Region{open: "'", close: "'", role: quoted, apart: true}
		likeC    = []Region{slashes, starred, double, single}
	)
	long := func(quote string, escapes bool) Region {
		return Region{open: quote, close: quote, role: quoted, escapes: escapes, spans: true}
	}
	const (
		flow  = "if else for while do switch case default break continue return "
		truth = "true false "
	)
	return []Language{{
		files: ".go go.mod", regions: append([]Region{long("`", false)}, likeC...), literals: truth + "nil iota",
		keywords: `if else for switch case default break continue return chan const defer fallthrough func go
			goto import interface map package range select struct type var`,
	}, {
		files: ".c .h .cc .cpp .cxx .hpp .m .proto", regions: likeC, literals: truth + "NULL nullptr",
		lines: []Region{{open: "#", role: label}},
		keywords: flow + `auto bool catch char class const constexpr delete double enum extern float goto inline
			int long namespace new private protected public short signed sizeof static struct template this
			throw try typedef typename union unsigned using virtual void volatile`,
	}, {
		files:   ".java .kt .kts .scala .cs .swift .dart",
		regions: append([]Region{long(`"""`, false)}, likeC...), literals: truth + "null nil",
		keywords: flow + `abstract async await boolean catch class const enum extends final finally fun func
			guard implements import in int interface let namespace new object override package private protected
			public static struct super this throw throws try using val var void when`,
	}, {
		files:   ".js .jsx .mjs .cjs .ts .tsx .mts #!node",
		regions: append([]Region{long("`", true)}, likeC...), literals: truth + "null undefined NaN",
		keywords: flow + `as async await catch class const delete enum export extends finally from function
			implements import in instanceof interface let new of static super this throw try type typeof var
			void yield`,
	}, {
		// A single quote also starts a lifetime, so the only character literal that is recognised is '"'.
		files: ".rs", regions: []Region{slashes, starred, {open: `'"`, close: "'", role: quoted}, long(`"`, true)},
		literals: truth + "None Some Ok Err",
		keywords: `as async await break const continue crate dyn else enum extern fn for if impl in let loop
			match mod move mut pub ref return self Self static struct super trait type unsafe use where while`,
	}, {
		files:    ".py .pyi .bzl #!python",
		regions:  []Region{{open: "#", role: comment}, long(`"""`, true), long("'''", true), double, single},
		literals: "True False None",
		keywords: `and as assert async await break class continue def del elif else except finally for from
			global if import in is lambda nonlocal not or pass raise return try while with yield`,
	}, {
		files: ".rb gemfile rakefile #!ruby", regions: []Region{hash, double, single}, literals: truth + "nil",
		keywords: `and begin break case class def do else elsif end ensure for if in module next not or require
			rescue return self then unless until when while yield`,
	}, {
		files:   ".sh .bash .zsh .fish .bashrc .zshrc .profile #!sh #!bash #!zsh #!dash",
		regions: []Region{hash, double, verbatim}, literals: truth,
		keywords: `case do done elif else esac exec exit export fi for function if in local return set then trap
			until while`,
	}, {
		files: "makefile .mk", regions: []Region{hash, double, verbatim}, labels: ":=",
		keywords: "define else endef endif export ifdef ifeq ifndef ifneq include",
	}, {
		files: "dockerfile containerfile", regions: []Region{hash, double, verbatim},
		keywords: "ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM LABEL RUN USER VOLUME WORKDIR",
	}, {
		files: ".sql", regions: []Region{{open: "--", role: comment}, starred, long("'", false)},
		literals: truth + "null", anyCase: true,
		keywords: `alter and as begin by case commit create delete distinct drop else end exists from group
			having in index insert into is join key left limit not on or order primary references select set
			table then union update values when where with`,
	}, {
		files: ".json .jsonl .jsonc .ipynb", regions: []Region{double, slashes}, literals: truth + "null", labels: ":",
	}, {
		files: ".yaml .yml", regions: []Region{hash, double, verbatim}, literals: truth + "null", labels: ":",
	}, {
		files:   ".toml .ini .cfg .conf .env",
		regions: []Region{hash, long(`"""`, true), long("'''", false), double, verbatim},
		lines:   []Region{{open: "[", role: heading}}, literals: truth, labels: "=",
	}, {
		files: ".css .scss", regions: []Region{starred, double, single}, labels: ":",
	}, {
		files:   ".html .htm .xml .svg .vue",
		regions: []Region{markup, {open: "<", close: ">", role: label, spans: true}}, prose: true,
	}, {
		files: ".md .markdown", regions: []Region{markup, long("```", false), {open: "`", close: "`", role: quoted},
			{open: "**", close: "**", role: strong}},
		lines: []Region{{open: "#", role: heading}, {open: ">", role: comment}}, prose: true,
	}, {
		files: ".diff .patch", prose: true,
		lines: []Region{{open: "+++", role: strong}, {open: "---", role: strong}, {open: "@@", role: literal},
			{open: "+", role: quoted}, {open: "-", role: removed}},
	}}
}
