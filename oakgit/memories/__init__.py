"""Operations on records: remember, show, edit, confirm, change status, and share."""
