"""What the user has laid down: the terms of a glossary, and rules of their own."""
