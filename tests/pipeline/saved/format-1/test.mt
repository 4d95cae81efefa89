Sie können redigieren die Schicht jederzeit.
Warten Sie 59 Sekunden, bevor Sie die letzte Akte retten.
Warten 42 Sekunden bevor Sie den Kommentar redigieren.
Klicken Sie Weiter um die Seite zu bearbeiten.
Klicken Sie OK um den aktuellen Absatz zu exportieren.
Warten 8 Sekunden bevor Sie die Spalte {name} drucken.
Nur ein Verwalter darf die Schicht retten.
Nur ein Verwalter darf die Akte öffnen.
Möchten Sie den letzten Fahrer {0} wirklich drucken?
Sie können retten das aktuelle Dokument jederzeit.
Warten 32 Sekunden bevor Sie das aktuelle Dokument bearbeiten.
Sie können exportieren die letzte Datei {0} jederzeit.
