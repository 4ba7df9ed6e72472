// Writes a tiny Llama with random weights and a tool-calling chat template. It talks noise, but real servers run it.
// The format is GGUF version 3: github.com/ggml-org/ggml/blob/master/docs/gguf.md

const WIDTH = 64;
const HIDDEN = 128;
const ALIGNMENT = 32;
const END = 2;
const FIRST_PIECE = 260;
const [UINT32, INT32, FLOAT32, BOOL, STRING, ARRAY] = [4, 5, 6, 7, 8, 9];
const [NORMAL, UNKNOWN, CONTROL, BYTE] = [1, 2, 3, 6];

const TEMPLATE = `<|im_start|>system
{% if messages[0].role == 'system' %}{{ messages[0].content }}{% endif %}
{%- if tools %}
<tools>{% for tool in tools %}
{{ tool | tojson }}{% endfor %}
</tools>
Call a tool as <tool_call>{"name": NAME, "arguments": ARGUMENTS}</tool_call>{% endif %}<|im_end|>
{% for message in messages %}
{%- if message.role == 'system' and not loop.first %}{{ raise_exception('The system message must come first') }}
{%- elif message.role == 'user' %}<|im_start|>user
{{ message.content }}<|im_end|>
{% elif message.role == 'tool' %}<|im_start|>user
<tool_response>{{ message.content }}</tool_response><|im_end|>
{% elif message.role == 'assistant' %}<|im_start|>assistant
{{ message.content or '' }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endif %}{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const f32 = (value) => Buffer.from(Float32Array.of(value).buffer);
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const ENCODERS = {
  [UINT32]: u32,
  [INT32]: u32,
  [FLOAT32]: f32,
  [BOOL]: (on) => Buffer.of(Number(on)),
  [STRING]: string,
};

function field([key, type, value]) {
  const encode = ENCODERS[type];
  const body = Array.isArray(value)
    ? [u32(ARRAY), u32(type), u64(value.length), ...value.map(encode)]
    : [u32(type), encode(value)];
  return Buffer.concat([string(key), ...body]);
}

/** Letters and all their pairs and triples, so that prose costs about three bytes a token, near a real tokenizer. */
function vocabulary() {
  const letters = [..."▁abcdefghijklmnopqrstuvwxyz"];
  const extend = (pieces) => pieces.flatMap((piece) => letters.map((letter) => piece + letter));
  const printable = Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index));
  const hex = (byte) => byte.toString(16).toUpperCase().padStart(2, "0");
  return [
    ["<unk>", UNKNOWN],
    ...["<s>", "<|im_end|>", "<|im_start|>"].map((token) => [token, CONTROL]),
    ...Array.from({ length: 256 }, (_, byte) => [`<0x${hex(byte)}>`, BYTE]),
    ...["▁", ...printable, ...extend(letters), ...extend(extend(letters))].map((token) => [token, NORMAL]),
  ];
}

function matrix(name, size, says) {
  if (!says) {
    const noise = Float32Array.from({ length: size }, () => Math.random() - 0.5);
    // Special tokens and raw bytes are never likely, so the noise is endless and valid UTF-8.
    return name === "output" ? noise.fill(0, 0, FIRST_PIECE * WIDTH) : noise;
  }
  // Dimension 0 means "any token" and predicts the last one. Dimension 1 means "the last one" and predicts the end.
  const values = new Float32Array(size);
  const last = size - WIDTH;
  if (name === "token_embd") for (let row = 0; row < size; row += WIDTH) values[row === last ? row + 1 : row] = 1;
  if (name === "output") values[last] = values[END * WIDTH + 1] = 10;
  return values;
}

/** With `says`, the weights are set so that every reply is exactly that text. */
export function tinyGguf(contextLength, says) {
  const tokens = [...vocabulary(), ...(says ? [[says.replaceAll(" ", "▁"), NORMAL]] : [])];
  const fields = [
    ["general.architecture", STRING, "llama"],
    ["general.file_type", UINT32, 0],
    ["llama.context_length", UINT32, contextLength],
    ["llama.embedding_length", UINT32, WIDTH],
    ["llama.feed_forward_length", UINT32, HIDDEN],
    ["llama.block_count", UINT32, 1],
    ["llama.attention.head_count", UINT32, 1],
    ["llama.attention.head_count_kv", UINT32, 1],
    ["llama.attention.layer_norm_rms_epsilon", FLOAT32, 1e-5],
    ["llama.rope.dimension_count", UINT32, WIDTH],
    ["tokenizer.ggml.model", STRING, "llama"],
    ["tokenizer.ggml.tokens", STRING, tokens.map(([token]) => token)],
    ["tokenizer.ggml.scores", FLOAT32, tokens.map(([token]) => token.length)],
    ["tokenizer.ggml.token_type", INT32, tokens.map(([, type]) => type)],
    ["tokenizer.ggml.bos_token_id", UINT32, 1],
    ["tokenizer.ggml.eos_token_id", UINT32, END],
    ["tokenizer.ggml.add_space_prefix", BOOL, false],
    ["tokenizer.chat_template", STRING, TEMPLATE],
  ];
  const shapes = {
    token_embd: [WIDTH, tokens.length],
    output_norm: [WIDTH],
    output: [WIDTH, tokens.length],
    "blk.0.attn_norm": [WIDTH],
    "blk.0.attn_q": [WIDTH, WIDTH],
    "blk.0.attn_k": [WIDTH, WIDTH],
    "blk.0.attn_v": [WIDTH, WIDTH],
    "blk.0.attn_output": [WIDTH, WIDTH],
    "blk.0.ffn_norm": [WIDTH],
    "blk.0.ffn_gate": [WIDTH, HIDDEN],
    "blk.0.ffn_up": [WIDTH, HIDDEN],
    "blk.0.ffn_down": [HIDDEN, WIDTH],
  };

  const infos = [];
  const weights = [];
  let offset = 0;
  for (const [name, shape] of Object.entries(shapes)) {
    const values = shape[1] ? matrix(name, shape[1] * shape[0], says) : new Float32Array(WIDTH).fill(1);
    infos.push(string(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset));
    weights.push(Buffer.from(values.buffer));
    offset += values.byteLength;
  }
  const counts = [u64(weights.length), u64(fields.length)];
  const head = Buffer.concat([Buffer.from("GGUF"), u32(3), ...counts, ...fields.map(field), ...infos]);
  return Buffer.concat([head, Buffer.alloc(-head.length & (ALIGNMENT - 1)), ...weights]);
}
