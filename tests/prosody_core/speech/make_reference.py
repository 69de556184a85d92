"""Store what the reference implementation of Whisper gives for the start of the bundled sample.

usage: python -m tests.prosody_core.speech.make_reference. It needs torch and transformers; the tests do not.
"""

import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.speech.conversion import REPOSITORY, REVISION, VERBATIM_PROMPT
from tests.prosody_core.speech.test_reference import KEPT_FRAMES, REFERENCE, read_opening

RIVALS = 5


def main():
    torch.set_grad_enabled(False)
    processor = WhisperProcessor.from_pretrained(REPOSITORY, revision=REVISION)
    model = WhisperForConditionalGeneration.from_pretrained(REPOSITORY, revision=REVISION)
    tokenizer, encoder, generation = processor.tokenizer, model.model.encoder, model.generation_config

    # Our spectra are centred half a step later than Whisper's.
    mel = processor(read_opening()[80:], sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    encoded = encoder(mel, output_hidden_states=True)
    stem = encoded.hidden_states[0] - encoder.embed_positions.weight
    layers = torch.stack([stem, *encoded.hidden_states[2:-1], encoded.last_hidden_state], dim=2)[0, KEPT_FRAMES]

    def logits_after(tokens):
        return model(encoder_outputs=encoded, decoder_input_ids=torch.tensor([tokens])).logits[0, -1]

    def pieces(tokens):
        return [tokenizer.decode([token]) for token in tokens]

    before, start, *task = tokenizer.convert_tokens_to_ids(
        [f"<|{name}|>" for name in ("startofprev", "startoftranscript", "en", "transcribe", "notimestamps")]
    )
    languages = list(generation.lang_to_id.values())
    prompt = [before, *tokenizer.encode(VERBATIM_PROMPT, add_special_tokens=False), start, *task]
    tokens, best = list(prompt), []
    while tokens[-1] != generation.eos_token_id:
        logits = logits_after(tokens)[: generation.eos_token_id + 1]
        logits[[token for token in generation.suppress_tokens if token < len(logits)]] = -torch.inf
        best.append(logits.log_softmax(0).topk(RIVALS))
        tokens.append(int(logits.argmax()))
    np.savez_compressed(
        REFERENCE,
        layers=torch.nn.functional.layer_norm(layers, layers.shape[-1:]).numpy().astype(np.float16),
        languages=pieces(languages),
        language_logits=logits_after([start])[languages].numpy(),
        prompt=pieces(prompt),
        pieces=[pieces(step.indices.tolist()) for step in best],
        log_probabilities=[step.values.numpy() for step in best],
    )


if __name__ == "__main__":
    main()
