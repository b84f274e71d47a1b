"""Generators of synthetic samples, with imbalanced-learn's ``fit_resample``."""

from cohortwise.registry import Registry

GENERATORS = Registry(
    __name__,
    {
        "mix": "mix:MixedObservations",
        "copula": "copula:GaussianCopula",
        "vae": "vae:VariationalAutoencoder",
        "cvae": "vae:ConditionalVAE",
        "gan": "gan:GAN",
        "wgan": "gan:WassersteinGAN",
        "wgan-gp": "gan:PenalisedWassersteinGAN",
        "tgand": "image_gan:ImageGAN",
        "maf": "flow:MaskedAutoregressiveFlow",
        "realnvp": "flow:RealNVP",
        "glow": "flow:Glow",
        "repeat": "repeat:RepeatedSamples",
    },
)

__getattr__ = GENERATORS.attribute
