"""One autoencoder: an encoder, a pooling, a latent layer and a decoder."""
