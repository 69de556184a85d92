"""What is measured in the sound alone: pitch, intensity, level and copied stretches."""
