/** Controls, and all that Unicode draws as nothing: zero-width, direction and tag characters, variation selectors. */
const INVISIBLE = /[^\P{Cc}\n\t]|[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]/gu;
/** A whole fenced block, a code span, or a comment. One that opens a line and is never closed hides all the rest. */
const CODE_OR_COMMENT =
  /^ {0,3}(?:(`{3,})[^`\n]*|(~{3,})(?!~).*)$[^]*?(?:^ {0,3}\1\2[`~]*[ \t]*$|(?![^]))|(?<![`\\])`[^`\n]+`(?!`)|(<!--(?:-?>|[^]*?(?:-->|(?![^]))))/gm;

/** What a reader of the rendered text sees. A comment inside code is shown to the reader, so it stays. */
export function visibleText(text: string): string {
  const shown = text.replace(/\r\n?|[\u2028\u2029]/g, "\n").replace(INVISIBLE, "");
  return (shown.includes("<!--") ? dropComments(shown) : shown).normalize("NFC");
}

function dropComments(text: string): string {
  return text.replace(CODE_OR_COMMENT, (match, _ticks, _tildes, comment: string | undefined, start: number) => {
    if (comment === undefined) return match;
    const opensLine = /(?:^|\n)[ \t>*+\d.)-]*$/.test(text.slice(Math.max(0, start - 80), start));
    return comment.endsWith("-->") || opensLine ? "" : match;
  });
}
