<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns="urn:example:leads">
  <xsl:output method="xml" encoding="UTF-8"/>
  <xsl:template match="/export">
    <leads source="{@source}" batch="{header/batch}"><xsl:apply-templates select="contacts/contact"/></leads>
  </xsl:template>
  <xsl:template match="contact">
    <lead id="{@id}">
      <name><xsl:value-of select="concat(first, ' ', last)"/></name>
      <email><xsl:value-of select="translate(email, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')"/></email>
      <consent json="boolean"><xsl:choose><xsl:when test="@optIn = 'Y'">true</xsl:when><xsl:otherwise>false</xsl:otherwise></xsl:choose></consent>
      <location country="{address/country}"><xsl:value-of select="address/city"/></location>
      <note><xsl:value-of select="normalize-space(note)"/></note>
      <spend json="number"><xsl:value-of select="sum(events/event[@type = 'buy']/@value)"/></spend>
      <touches json="list">
        <xsl:for-each select="events/event"><touch kind="{@type}" date="{@at}"/></xsl:for-each>
      </touches>
    </lead>
  </xsl:template>
</xsl:stylesheet>
