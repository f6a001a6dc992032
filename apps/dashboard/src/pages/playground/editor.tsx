import {
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  type CompletionContext,
  insertBracket,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascript, javascriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { type Diagnostic as Mark, forEachDiagnostic, setDiagnostics } from "@codemirror/lint";
import type { EditorState, Extension } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import type { CatalogueServer, Diagnostic } from "@reprise/contracts";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { toolCompletions } from "./completions.ts";
import { editorTheme } from "./editor-theme.ts";
import styles from "./playground.module.css";

interface EditorProps {
  /** Read once. From then on the editor holds the text. */
  readonly initial: string;
  readonly diagnostics: readonly Diagnostic[];
  readonly servers: readonly CatalogueServer[];
  readonly onChange: (text: string) => void;
  readonly onRun: () => void;
}

/** Left to itself, Chrome types over a selection with inline styles, which the page's policy refuses. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  const { state } = view;
  if (inputType !== "insertText" || data === null || state.selection.main.empty) return false;
  view.dispatch(
    insertBracket(state, data) ?? state.update(state.replaceSelection(data), { userEvent: "input.type" }),
  );
  return true;
}

function errorLines({ state }: EditorView): DecorationSet {
  const starts: number[] = [];
  forEachDiagnostic(state, ({ severity }, from) => {
    if (severity === "error") starts.push(state.doc.lineAt(from).from);
  });
  return Decoration.set(
    starts.map((start) => Decoration.line({ class: "faulty" }).range(start)),
    true,
  );
}

const BASICS: Extension = [
  lineNumbers(),
  highlightActiveLine(),
  history(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  autocompletion({ icons: false }),
  javascript({ typescript: true }),
  // Tab is not bound, so that it still leaves the editor.
  keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
  EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
  EditorView.lineWrapping,
  EditorView.decorations.of(errorLines),
  EditorView.contentAttributes.of({ "aria-label": "Program", tabindex: "0" }),
  editorTheme,
];

function rangeOf(state: EditorState, line: number, column = 1): { from: number; to: number } {
  const { from: start, to: end } = state.doc.line(Math.max(1, Math.min(line, state.doc.lines)));
  const from = Math.min(start + column - 1, end);
  return { from, to: state.wordAt(from)?.to ?? Math.min(from + 1, end) };
}

export function Editor({ initial, diagnostics, servers, onChange, onRun }: EditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(undefined);
  const [doc] = useState(initial);
  const change = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);
  const complete = useEffectEvent((context: CompletionContext) => toolCompletions(servers)(context));

  useEffect(() => {
    // In a shadow root CodeMirror adopts its styles. Elsewhere it writes a <style>, which the page's policy refuses.
    const root = host.current!.shadowRoot ?? host.current!.attachShadow({ mode: "open" });
    const extensions = [
      keymap.of([{ key: "Mod-Enter", run: () => (run(), true) }]),
      javascriptLanguage.data.of({ autocomplete: (context: CompletionContext) => complete(context) }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && change(state.doc.toString())),
      BASICS,
    ];
    const view = new EditorView({ doc, extensions, root, parent: root });
    editor.current = view;
    return () => view.destroy();
  }, [doc]);

  useEffect(() => {
    const view = editor.current!;
    const marks = diagnostics.flatMap(({ line, column, severity, message }): Mark[] =>
      line === undefined
        ? []
        : [
            {
              ...rangeOf(view.state, line, column),
              severity: severity === "hint" ? "warning" : "error",
              message,
            },
          ],
    );
    view.dispatch(setDiagnostics(view.state, marks));
  }, [diagnostics]);

  return <div ref={host} className={styles.editor} />;
}
