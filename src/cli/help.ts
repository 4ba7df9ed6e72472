export const HELP = `pith, a terminal coding agent

Usage: pith [options] [@file...] [prompt]

Running
  -p, --print                   answer once and exit; piped input joins the prompt
      --mode text|json|rpc      json prints every event; rpc also takes commands on stdin
      --max-turns N             stop after N replies of the model
      --max-cost DOLLARS        stop once a prompt has cost this much
      --demo                    watch a scripted bug fix; needs no key

Model
      --model NAME[:THINKING]   PROVIDER/ID, or a part of it
      --thinking LEVEL          off, minimal, low, medium, high, xhigh or max
      --list-models [WORDS]     list the models that you can use

Session
  -c, --continue                go on with this folder's latest session
  -r, --resume                  pick a session
      --session PATH|ID         open this session; a new path is created
      --fork PATH|ID            go on in a copy of this session
      --no-session              save nothing
      --name NAME               name the session
      --export SESSION [FILE]   write a session as HTML, or as Markdown for FILE.md

What loads
      --tools A,B               only these tools (read, write, edit, bash, ...)
  -e, --extension PATH          load this extension; may be repeated
      --no-extensions, --no-skills, --no-context-files
      --system-prompt TEXT      replace the built-in instructions; TEXT may name a file
      --append-system-prompt TEXT
      --approve, --no-approve   load the project's .pith folder for this run, or do not

Safety
      --sandbox MODE            workspace (default), offline, read-only or off

Commands
  pith login [PROVIDER]         store a key or sign in (--key, --browser or --device)
  pith logout [PROVIDER]        forget it
  pith undo [--yes]             restore the files that the last run here changed
  pith audit                    list the tool calls on record
  pith doctor                   check the set-up
  pith guide                    print how to write an extension

  -h, --help    -v, --version
`;
