"""The translator: a pretrained encoder-decoder, fine-tuned to write the post-edit from source and MT."""
