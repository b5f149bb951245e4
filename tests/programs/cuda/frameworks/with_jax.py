import jax
import jax.numpy as jnp

print(jax.devices()[0].platform, jax.jit(lambda x: (x * x % 7).sum())(jnp.arange(1000)))
