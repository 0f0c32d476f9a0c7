"""Where an agent works: containers, their images, and files going in and out."""
